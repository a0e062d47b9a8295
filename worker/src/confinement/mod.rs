//! What the kernel denies a worker. Every layer is in force before the worker reads a program.
//!
//! Linux has them all. Other Unix systems get the process boundary and resource limits.

#[cfg(target_os = "linux")]
pub mod landlock;
pub mod limits;
#[cfg(target_os = "linux")]
pub mod privileges;
#[cfg(target_os = "linux")]
pub mod seccomp;

use scapi_protocol::Layer;
use scapi_protocol::control::Settings;

/// What a layer enforces, or why it is missing.
pub type Applied = Result<String, String>;

/// The layers, worked out once for all of a server's workers.
pub struct Confinement {
    settings: Settings,
    #[cfg(target_os = "linux")]
    filter: seccomp::Filter,
}

impl Confinement {
    /// Prepares the layers and applies none.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            #[cfg(target_os = "linux")]
            filter: seccomp::Filter::new(settings.jitless),
        }
    }

    /// Confines this process for good. It must have one thread; `start_threads` may start others, which
    /// inherit the layers that bind only the calling thread.
    pub fn apply<T>(&self, start_threads: impl FnOnce() -> T) -> (T, Vec<Layer>) {
        #[cfg(target_os = "linux")]
        let (privileges, landlock) = (privileges::apply(), landlock::apply());
        let started = start_threads();
        let limits = limits::apply(self.settings);
        #[cfg(target_os = "linux")]
        let seccomp = self.filter.apply();
        #[cfg(not(target_os = "linux"))]
        let [privileges, landlock, seccomp] = [(); 3].map(|()| Err("only Linux has it".to_owned()));
        let layers = [
            ("process", Ok("a process of its own, used for one program".to_owned())),
            ("rlimits", limits),
            ("privileges", privileges),
            ("landlock", landlock),
            ("seccomp", seccomp),
        ];
        (started, layers.map(|(name, applied)| layer(name, applied)).into())
    }
}

fn layer(name: &str, applied: Applied) -> Layer {
    Layer { name: name.to_owned(), active: applied.is_ok(), detail: applied.unwrap_or_else(|why| why) }
}
