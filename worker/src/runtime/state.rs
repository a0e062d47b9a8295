//! The state of a run, which V8's callbacks reach through the isolate.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use deno_core::v8;
use scapi_protocol::{Code, Failure, FromWorker, Method, Run, preview};
use scapi_tables::TableReader;

use super::contracts::Contracts;
use super::hooks::Hooks;
use super::rejections::Rejections;
use super::script::{Script, ScriptFailure};
use super::strings::shorten;
use super::timers::Timers;
use crate::process::link::SharedLink;
use crate::process::socket;

/// With every byte escaped, a message and a hint of this size still fit in a frame's header.
const MAX_MESSAGE_BYTES: usize = 4000;

/// No borrow of a field is held while JavaScript runs.
pub struct State {
    pub hooks: Hooks,
    pub link: SharedLink,
    pub run: RefCell<Run>,
    pub program: RefCell<Option<Script>>,
    /// The tables that `files.read` has opened. A closed one leaves a gap.
    pub tables: RefCell<Vec<Option<TableReader>>>,
    pub contracts: RefCell<Contracts>,
    pub timers: RefCell<Timers>,
    pub rejections: RefCell<Rejections>,
    pub unanswered_calls: Cell<usize>,
}

impl State {
    pub fn install(scope: &mut v8::PinScope, hooks: Hooks) -> Rc<Self> {
        let state = Rc::new(Self {
            hooks,
            link: SharedLink::default(),
            run: RefCell::default(),
            program: RefCell::default(),
            tables: RefCell::default(),
            contracts: RefCell::default(),
            timers: RefCell::default(),
            rejections: RefCell::default(),
            unanswered_calls: Cell::default(),
        });
        scope.set_slot(state.clone());
        state
    }

    pub fn of(isolate: &v8::Isolate) -> Rc<Self> {
        isolate.get_slot::<Rc<Self>>().cloned().unwrap_or_else(|| socket::exit(1))
    }

    /// Ends the run with its result.
    pub fn send_result(&self, json: &str) {
        let limit = self.run.borrow().max_result_bytes;
        if json.len() <= limit {
            return self.link.borrow_mut().send(&FromWorker::Returned, json.as_bytes());
        }
        let message = format!("The result takes {} bytes as JSON; the limit is {limit}.", json.len());
        let hint =
            "Return less: pick the fields that you need, count or group in the program, or slice lists.";
        self.send_failure(Failure::new(Code::ResultTooLarge, message).with_hint(hint), &preview(json, limit));
    }

    /// Ends the run with a failure that may lie in a module.
    pub fn send_script_failure(&self, ScriptFailure { failure, module }: ScriptFailure) {
        if let Some(module) = module {
            self.link.borrow_mut().tell(Method::FailingInModule, &module);
        }
        self.send_failure(*failure, "");
    }

    /// Ends the run with a failure.
    pub fn send_failure(&self, mut failure: Failure, preview: &str) {
        failure.message = shorten(failure.message, MAX_MESSAGE_BYTES);
        failure.hint = failure.hint.map(|hint| shorten(hint, MAX_MESSAGE_BYTES));
        self.link.borrow_mut().send(&FromWorker::Failed(failure), preview.as_bytes());
    }
}
