using System;
using System.IO;
using System.Linq;
using System.Threading;
using Lissom;
using static Program;

internal static class HandleTests
{
    public static void FailuresAreExceptions()
    {
        using Rig rig = Mannequin();
        using Pose pose = Pose.Create(rig);
        string message = Fails(Status.ErrorNameNotFound, () => rig.FindClip("飛ぶ"));
        Check(message.Contains("no clip named '飛ぶ'"), "the message names the clip");
        Fails(Status.ErrorBufferTooSmall, () => pose.ModelTransforms(new Mat4[21]));
        Fails(Status.ErrorNullArgument, () => pose.SetSample(null!));
        Fails(Status.ErrorInvalidArgument, () => Pose.Create(rig, new PoseOptions()));
        Check(Throws<ArgumentException>(() => rig.FindClip("walk\0ing")).ParamName == "name", "a NUL is refused");
        Throws<ArgumentException>(() => rig.FindClip("\ud800"));
        Throws<IndexOutOfRangeException>(() => _ = pose.ModelTransform(0).M[16]);

        using Skin skin = Skin.Create(rig);
        var enough = new Vec3[100000];
        skin.Vertices(0, SkinFrame.Current, default, enough);
        Fails(Status.ErrorBufferTooSmall, () => skin.Vertices(0, SkinFrame.Current, enough, new Vec3[1]));
    }

    public static void MathTypesHaveIdentitiesAndPrint()
    {
        Check(Quat.Identity is { X: 0, Y: 0, Z: 0, W: 1 }, "the quaternion is xyzw");
        Check(Enumerable.Range(0, 16).All(at => Mat4.Identity.M[at] == (at % 5 == 0 ? 1 : 0)), "the diagonal is 1");
        Check(new Vec3(1, -0.5f, 2).ToString() == "(1, -0.5, 2)", "a vector prints its components");
    }

    public static void StringsAreUtf8()
    {
        File.Copy(Fixture("arm.bvh"), "été 歩く 🏃.bvh", overwrite: true);
        using ClipList list = ClipList.Load("été 歩く 🏃.bvh");
        using Clip clip = list.Clip(0);
        Check(clip.Name() == "été 歩く 🏃", "the clip is named after its file");
        // Around the size that fits on the stack.
        foreach (string name in Enumerable.Range(250, 10).Select(length => new string('a', length) + "é"))
        {
            using Clip renamed = clip.MakeRenamed(name);
            Check(renamed.Name() == name, "a long name survives");
        }
    }

    public static void StructsPointIntoAnArena()
    {
        using var arena = new Arena();
        LoadOptions options = LoadOptions.Default;
        options.ClipFiles = arena.Copy(arena.Text(Path.Combine(Assets, "action.usda")));
        options.ClipFileCount = 1;
        using Rig actor = Rig.Load(Path.Combine(Assets, "mannequin.usda"), options), plain = Mannequin();
        Clip kick = actor.FindClip("kick");
        HandlePointer<Clip> held = arena.Hold(kick);
        kick.Dispose();
        actor.Dispose();
        using Rig both = plain.WithClips(new[] { held });
        using Clip last = both.Clip(4);
        Check(last.Name() == "kick", "the arena has kept the clip");

        using Mesh mesh = both.Mesh(0);
        MeshInfo info = mesh.GetInfo();
        float top = info.Positions.AsSpan((int)info.VertexCount).ToArray().Max(point => point.Y);
        Check(Math.Abs(top - 1.77) < 0.01, "it is 1.77 m tall");
        arena.Dispose();
        Throws<ObjectDisposedException>(() => arena.Text("late"));
    }

    public static void BorrowedHandlesAreSafe()
    {
        Rig rig = Rig.Load(Fixture("arm.usda"));
        using Clip clip = rig.DefaultClip()!;
        using Graph graph = Graph.Parse(rig, $"layer all\nstate only clip \"{clip.Name()}\"");
        rig.Dispose();
        Throws<ObjectDisposedException>(() => rig.JointCount());
        Throws<ObjectDisposedException>(() => Pose.Create(rig));

        Animator animator = Animator.Create(graph);
        using Curves curves = animator.Curves();
        animator.SwapGraph(graph, 0);
        Check(curves.Name(0) == "Bulge", "a view follows its owner");
        animator.Dispose();
        Throws<ObjectDisposedException>(() => curves.Count());
    }

    public static void DisposeAndFinalizersFreeEverything()
    {
        // On a thread of its own, so that no stack keeps a stale reference.
        static nuint BlocksAfter(Action action)
        {
            var thread = new Thread(() => action());
            thread.Start();
            thread.Join();
            GC.Collect();
            GC.WaitForPendingFinalizers();
            return Library.MemoryGetInfo().LiveBlocks;
        }

        nuint before = BlocksAfter(() => { });
        Rig rig = Mannequin();
        var walker = new Walker(rig, Assets);
        walker.Update(0);
        Check(Library.MemoryGetInfo().LiveBlocks > before + 20, "the library counts blocks");
        walker.Dispose();
        rig.Dispose();
        Check(Library.MemoryGetInfo().LiveBlocks <= before, "Dispose frees at once");
        before = BlocksAfter(() => { });
        nuint withOne = BlocksAfter(() => rig = Rig.Load(Fixture("arm.glb"))) - before;
        rig.Dispose();
        nuint left = BlocksAfter(() =>
        {
            for (int count = 0; count < 20; ++count)
            {
                Pose.Create(Rig.Load(Fixture("arm.glb"))).Rig();
            }
        });
        // Mono scans conservatively, so it may miss one or two.
        Check(left < before + 3 * withOne, "finalizers free the rest");
    }
}
