//! The state of a run, which V8's callbacks reach through the isolate.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use deno_core::v8;
use scapi_protocol::Run;

use crate::contracts::Contracts;
use crate::hooks::Hooks;
use crate::link::{self, Link};
use crate::program::Program;
use crate::rejections::Rejections;
use crate::timers::Timers;

/// No borrow of a field is held while JavaScript runs.
pub struct Host {
    pub hooks: Hooks,
    pub link: RefCell<Link>,
    pub run: RefCell<Run>,
    pub program: RefCell<Option<Program>>,
    pub contracts: RefCell<Contracts>,
    pub timers: RefCell<Timers>,
    pub rejections: RefCell<Rejections>,
    /// How many calls await their answer.
    pub unanswered: Cell<usize>,
}

impl Host {
    /// Connects the snapshot's JavaScript to this process.
    pub fn install(scope: &mut v8::PinScope) -> Rc<Self> {
        let Some(hooks) = Hooks::connect(scope) else { link::exit(1) };
        let host = Rc::new(Self {
            hooks,
            link: RefCell::default(),
            run: RefCell::default(),
            program: RefCell::default(),
            contracts: RefCell::default(),
            timers: RefCell::default(),
            rejections: RefCell::default(),
            unanswered: Cell::default(),
        });
        scope.set_slot(host.clone());
        host
    }

    pub fn of(isolate: &v8::Isolate) -> Rc<Self> {
        isolate.get_slot::<Rc<Self>>().cloned().unwrap_or_else(|| link::exit(1))
    }
}
