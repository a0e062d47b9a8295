//! One connection to the server, on which many errands wait for their replies at once.

use std::cell::RefCell;
use std::future::poll_fn;
use std::task::Poll;

use serde_json::{Value, json};

use crate::client::{Client, Era, envelope};
use crate::tally::{Tally, was_killed};
use crate::world::World;
use crate::writes::WriteLedger;

pub struct Session<'a> {
    pub world: &'a World,
    pub tally: RefCell<Tally>,
    pub writes: RefCell<WriteLedger>,
    client: RefCell<&'a mut Client>,
    /// The latest reply, until the errand that waits for it is polled.
    reply: RefCell<Option<Value>>,
}

impl<'a> Session<'a> {
    pub fn new(world: &'a World, client: &'a mut Client) -> Self {
        let (tally, writes, reply) = Default::default();
        Self { world, tally, writes, client: RefCell::new(client), reply }
    }

    /// The envelope of a call that runs a program, whose worker may be killed.
    pub async fn execute(&self, parameters: Value) -> Value {
        let envelope = self.request(parameters).await;
        self.tally.borrow_mut().killed += usize::from(was_killed(&envelope));
        envelope
    }

    /// The envelope of a tool that runs no program.
    pub async fn call(&self, tool: &str, mut arguments: Value) -> Value {
        arguments["skillRead"] = true.into();
        self.request(json!({ "name": tool, "arguments": arguments })).await
    }

    /// The answer to one of the review page's operations, asked as by a host that shows Apps.
    pub async fn ask_page(&self, operation: &str, request: Value) -> Value {
        let apps = json!({ "io.modelcontextprotocol/ui": { "mimeTypes": ["text/html;profile=mcp-app"] } });
        let parameters = json!({
            "name": "scapi_page",
            "arguments": { "operation": operation, "request": request.to_string() },
            "_meta": {
                "io.modelcontextprotocol/protocolVersion": Era::Stateless.version(),
                "io.modelcontextprotocol/clientInfo": { "name": "soak", "version": "1" },
                "io.modelcontextprotocol/clientCapabilities": { "extensions": apps },
            },
        });
        self.result(parameters).await["_meta"]["scapi-run/page"].take()
    }

    async fn request(&self, parameters: Value) -> Value {
        envelope(&self.result(parameters).await)
    }

    async fn result(&self, parameters: Value) -> Value {
        let id = self.client.borrow_mut().begin("tools/call", parameters);
        let take = || self.reply.borrow_mut().take_if(|reply| reply["id"] == id);
        poll_fn(|_| take().map_or(Poll::Pending, Poll::Ready)).await["result"].take()
    }

    /// Blocks until a call is answered, and approves every apply meanwhile. Nothing wakes the errands: poll them
    /// all after this.
    pub fn receive_reply(&self) {
        assert_eq!(self.reply.take(), None, "it answers no open call");
        let mut client = self.client.borrow_mut();
        loop {
            let message = client.receive(|_| true);
            if message["method"] != "elicitation/create" {
                return drop(self.reply.replace(Some(message)));
            }
            client.send(&json!({ "jsonrpc": "2.0", "id": message["id"], "result": { "action": "accept" } }));
        }
    }
}
