//! The web and Node globals that programs take for granted, and the JSON and console forms of values.
//!
//! The build script includes this module to make the snapshot, so it uses nothing else of the crate.
//! An op that takes a buffer must not be a fast call: V8 keeps small typed arrays on its heap, and
//! `deno_core` aborts on those.

mod bytes;
mod decoder;
mod system;
mod urls;

deno_core::extension!(
    scapi_web,
    ops = [
        bytes::op_web_atob,
        bytes::op_web_bytes_from_text,
        bytes::op_web_text_from_bytes,
        decoder::op_web_decoder_name,
        decoder::op_web_decoder_open,
        decoder::op_web_decoder_read,
        system::op_web_now,
        system::op_web_random_fill,
        system::op_web_random_uuid,
        urls::op_web_query_parse,
        urls::op_web_query_print,
        urls::op_web_url_parse,
        urls::op_web_url_set,
    ],
    esm_entry_point = "ext:scapi_web/index.js",
    esm = [
        dir "js/web",
        "buffer.js",
        "builtins.js",
        "bytes.js",
        "format.js",
        "globals.js",
        "index.js",
        "inspect.js",
        "json.js",
        "json_forms.js",
        "random.js",
        "search_params.js",
        "text.js",
        "url.js",
    ],
);
