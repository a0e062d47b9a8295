//! Text between V8 and Rust.

use deno_core::v8;

use crate::process::memory;

pub type Value<'s> = v8::Local<'s, v8::Value>;

/// UTF-8 as a V8 string. Malformed bytes become U+FFFD.
pub fn to_v8<'s>(scope: &v8::PinScope<'s, '_>, text: impl AsRef<[u8]>) -> Value<'s> {
    // V8 refuses only a string of over 512 MiB.
    let string = v8::String::new_from_utf8(scope, text.as_ref(), v8::NewStringType::Normal);
    string.unwrap_or_else(|| memory::exit_out_of_memory()).into()
}

/// The same, or `undefined`.
pub fn optional_to_v8<'s>(scope: &v8::PinScope<'s, '_>, text: Option<&str>) -> Value<'s> {
    text.map_or_else(|| v8::undefined(scope).into(), |text| to_v8(scope, text))
}

/// A V8 string as UTF-8, in which half a surrogate pair is U+FFFD. Any other value gives `None`.
pub fn from_v8(scope: &v8::PinScope, value: Value) -> Option<String> {
    let string = value.try_cast::<v8::String>().ok()?;
    let (mut bytes, length) = (Vec::new(), string.utf8_length(scope));
    memory::reserve(&mut bytes, length);
    bytes.resize(length, 0);
    string.write_utf8_v2(scope, &mut bytes, v8::WriteFlags::kReplaceInvalidUtf8, None);
    String::from_utf8(bytes).ok()
}

/// At most `max_bytes` of the text, ending in `…` if some is left out.
pub fn shorten(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes - '…'.len_utf8()));
        text.push('…');
    }
    text
}
