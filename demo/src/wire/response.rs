//! A reply as an HTTP response, with the headers that every response has.

use std::io;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use hyper::Response;

use crate::constants::SIMULATED_HEADER;
use crate::reply::Reply;
use crate::request::Request;
use crate::traffic::Exchange;

pub type Body = UnsyncBoxBody<Bytes, io::Error>;

/// Sends a reply in one piece.
pub fn whole(mut reply: Reply, request: &Request, exchange: Exchange) -> io::Result<Response<Body>> {
    let body = Full::from(std::mem::take(&mut reply.body)).map_err(io::Error::other).boxed_unsync();
    let response = head(&reply, request, &exchange).body(body);
    exchange.finish();
    response.map_err(io::Error::other)
}

pub fn head(reply: &Reply, request: &Request, exchange: &Exchange) -> hyper::http::response::Builder {
    exchange.answered(reply.status);
    let mut head = Response::builder()
        .status(reply.status)
        .header(SIMULATED_HEADER, "true")
        .header("sfdc_correlation_id", format!("demo{:012x}", exchange.number));
    if let Some(id) = request.header("correlation-id") {
        head = head.header("correlation-id", id).header("x-correlation-id", id);
    }
    reply.headers.iter().fold(head, |head, (name, value)| head.header(name, value))
}
