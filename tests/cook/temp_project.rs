//! A temporary folder with a rig and a project file.

use lissom::cook::{CookOptions, CookProgress, Cooked, cook};
use lissom::{Result, Rig, Warning};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

pub struct TempProject(PathBuf);

impl TempProject {
    /// With the rig as `rig.lsr`, which keeps exact keys exact.
    pub fn new(rig: &Rig) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("cook-{}-{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let folder = Self(PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name));
        std::fs::create_dir_all(&folder.0).unwrap();
        folder.write("rig.lsr", rig.to_package().unwrap());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn cook_with_warnings(&self, project: &str, options: &CookOptions) -> (Result<Cooked>, Vec<Warning>) {
        self.write("game.cook", format!("{project}\nrig rig.lsr"));
        let (mut warnings, progress) = (Vec::new(), &mut |_: &CookProgress| ControlFlow::Continue(()));
        (cook(&self.path("game.cook"), options, &mut |it| warnings.push(it), progress), warnings)
    }

    pub fn cook_with(&self, project: &str, options: &CookOptions) -> Result<Cooked> {
        let (cooked, warnings) = self.cook_with_warnings(project, options);
        assert_eq!(warnings, []);
        cooked
    }

    pub fn cook(&self, project: &str) -> Result<Cooked> {
        self.cook_with(project, &CookOptions::default())
    }

    pub fn rig(&self, project: &str) -> Arc<Rig> {
        crate::open(&self.cook(project).unwrap().package).unwrap()
    }
}

impl Drop for TempProject {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.0);
    }
}
