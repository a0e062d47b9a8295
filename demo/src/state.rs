//! What the serving thread and the handle to a tenant share.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::fault::Faults;
use crate::options::Options;
use crate::service::Service;
use crate::throttle::Throttle;
use crate::traffic::Traffic;

pub struct State {
    pub options: Options,
    pub service: Mutex<Service>,
    pub throttle: Mutex<Throttle>,
    pub faults: Mutex<Faults>,
    pub traffic: Arc<Mutex<Traffic>>,
}
