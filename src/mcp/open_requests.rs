//! The requests that are not answered yet, by id.
//!
//! Given two with one id, rmcp would send the first one's reply as the second's, and cancel the second in the
//! middle of its writes. So the transports refuse the second before it starts.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::RequestId;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::message::Rejection;

#[derive(Default)]
pub struct OpenRequests {
    by_session_and_id: Mutex<HashMap<(String, RequestId), Weak<TaskTrackerToken>>>,
    tracker: TaskTracker,
}

/// Keeps an id taken. It travels in the request's extensions, which are dropped when the handler returns.
#[derive(Clone)]
pub struct OpenRequest {
    _token: Arc<TaskTrackerToken>,
}

impl OpenRequests {
    pub fn open(&self, session: &str, id: &RequestId) -> Result<OpenRequest, Rejection> {
        let (mut open, key) = (self.by_session_and_id.lock(), (session.to_owned(), id.clone()));
        open.retain(|_, token| token.strong_count() > 0);
        if open.contains_key(&key) {
            let message =
                "A request with this id is still open, and goes on. This one was not run: give it a new id.";
            return Err(Rejection::reply(ErrorData::invalid_request(message, None), Some(id.clone())));
        }
        let token = Arc::new(self.tracker.token());
        open.insert(key, Arc::downgrade(&token));
        Ok(OpenRequest { _token: token })
    }

    pub async fn all_answered(&self) {
        self.tracker.close();
        self.tracker.wait().await;
    }
}
