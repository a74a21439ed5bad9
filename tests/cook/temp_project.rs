//! A temporary folder with a rig and a project file.

use lissom::cook::{CookOptions, Cooked, cook};
use lissom::{Result, Rig};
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

    pub fn cook_with(&self, project: &str, options: &CookOptions) -> Result<Cooked> {
        self.write("game.cook", format!("{project}\nrig rig.lsr"));
        cook(&self.path("game.cook"), options, &mut |it| panic!("{it:?}"), &mut |_| ControlFlow::Continue(()))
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
