// Added to a page by check.py. It works the controls as a user does, and leaves what it saw in the page.

const seen = {};
try {
  const texts = selector => [...document.querySelectorAll(selector)].map(element => element.textContent);
  const slide = (id, value) => {
    $(id).value = value;
    $(id).dispatchEvent(new Event("input"));
  };
  const pixels = id => {
    const pen = Object.assign(document.createElement("canvas"), { width: 200, height: 200 }).getContext("2d");
    pen.drawImage($(id), 0, 0, 200, 200);
    return pen.getImageData(0, 0, 200, 200).data;
  };
  // The first mesh is the only thing that is more red than blue.
  const meshArea = () => pixels("solid").filter((red, i, all) => i % 4 === 0 && red > all[i + 2] + 20).length;
  const skeletonArea = () => pixels("overlay").filter((alpha, i) => i % 4 === 3 && alpha > 0).length;
  const vertices = () => rig.meshes.flatMap(mesh => [...mesh.posed]);
  const changesPicture = action => {
    const before = pixels("solid").join();
    action();
    return pixels("solid").join() !== before;
  };

  seen.title = document.title;
  seen.clips = texts("#clips span");
  seen.joints = texts("#joints button:not(.fold)");
  seen.warnings = texts("#warnings li");
  seen.strays = document.querySelectorAll("img, b").length;

  seen.plays = changesPicture(() => play(400, 0));
  $("clips").children[Math.min(2, seen.clips.length - 1)].click();
  slide("time", 0.25);
  seen.paused = !changesPicture(() => play(400, 0));
  seen.scrubbed = vertices();
  $("other").selectedIndex = seen.clips.length - 1;
  slide("blend", 1);
  seen.blended = vertices();

  seen.areas = [meshArea(), skeletonArea()];
  seen.orbits = changesPicture(() => {
    for (const [type, clientX] of [["pointerdown", 300], ["pointermove", 400], ["pointerup", 400]]) {
      $("overlay").dispatchEvent(new PointerEvent(type, { clientX, bubbles: true }));
    }
  });
  seen.zooms = changesPicture(() => $("overlay").dispatchEvent(new WheelEvent("wheel", { deltaY: 200 })));
  $("show-mesh").click();
  $("show-skeleton").click();
  seen.hidden_areas = [meshArea(), skeletonArea()];
  document.querySelector("#joints button:not(.fold)").click();
  seen.selected_area = skeletonArea();
  document.querySelector("#joints .fold").click();
  seen.unfolded_rows = document.querySelectorAll("#joints div:not([hidden])").length;
} catch (error) {
  seen.error = error.stack;
}
document.body.replaceChildren(`SEEN ${encodeURIComponent(JSON.stringify(seen))} `);
