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
pub mod status;

use scapi_protocol::Layer;
use scapi_protocol::control::Settings;

use self::status::Status::{Active, Missing};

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

    /// Confines this process for good. It must have one thread.
    pub fn apply(&self) -> Vec<Layer> {
        #[cfg(target_os = "linux")]
        let (privileges, landlock) = (privileges::apply(), landlock::apply());
        let limits = limits::apply(self.settings);
        #[cfg(target_os = "linux")]
        let seccomp = self.filter.apply();
        #[cfg(not(target_os = "linux"))]
        let [privileges, landlock, seccomp] = [(); 3].map(|()| Missing("only Linux has it".to_owned()));
        let layers = [
            ("process", Active("a process of its own, used for one program".to_owned())),
            ("rlimits", limits),
            ("privileges", privileges),
            ("landlock", landlock),
            ("seccomp", seccomp),
        ];
        let layers = layers.map(|(name, status)| match status {
            Active(detail) => Layer { name: name.to_owned(), active: true, detail },
            Missing(detail) => Layer { name: name.to_owned(), active: false, detail },
        });
        layers.into()
    }
}
