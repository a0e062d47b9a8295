//! `TextDecoder`, for every encoding of the web.

use std::cell::RefCell;

use deno_core::{OpState, Resource, op2};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

/// A decoder that is in the middle of its input.
struct Stream(RefCell<Decoder>);

impl Resource for Stream {}

/// The standard name for a label, if there is one.
#[op2]
#[string]
pub fn op_web_decoder_name(#[string] label: String) -> Option<String> {
    Encoding::for_label_no_replacement(label.as_bytes()).map(|encoding| encoding.name().to_lowercase())
}

#[op2(nofast)]
pub fn op_web_decoder_open(state: &mut OpState, #[string] name: &str, keeps_bom: bool) -> u32 {
    let encoding = Encoding::for_label(name.as_bytes()).unwrap_or(UTF_8);
    let decoder = if keeps_bom {
        encoding.new_decoder_without_bom_handling()
    } else {
        encoding.new_decoder_with_bom_removal()
    };
    state.resource_table.add(Stream(RefCell::new(decoder)))
}

/// Decodes the next bytes, and closes the stream after the last. Gives nothing for a fatal error.
#[op2]
#[string]
pub fn op_web_decoder_read(
    state: &mut OpState,
    stream: u32,
    #[buffer] bytes: &[u8],
    is_fatal: bool,
    is_last: bool,
) -> Option<String> {
    let table = &mut state.resource_table;
    let stream = if is_last { table.take::<Stream>(stream) } else { table.get::<Stream>(stream) }.ok()?;
    let mut decoder = stream.0.borrow_mut();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len())?);
    if is_fatal {
        let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
        return (result == DecoderResult::InputEmpty).then_some(text);
    }
    // The capacity covers the worst case, so all of the input is read.
    let _ = decoder.decode_to_string(bytes, &mut text, is_last);
    Some(text)
}
