//! Text to bytes and back, in the encodings of Node's `Buffer`.

use base64::Engine;
use base64::alphabet;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use data_encoding::HEXLOWER_PERMISSIVE;
use deno_core::op2;
use deno_core::serde::Deserialize;
use encoding_rs::{UTF_16LE, mem};

const UNPADDED: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone),
);

#[derive(Clone, Copy, Deserialize)]
#[serde(crate = "deno_core::serde", rename_all = "lowercase")]
enum Encoding {
    Ascii,
    Base64,
    Base64Url,
    Hex,
    Latin1,
    Utf8,
    Utf16Le,
}

/// Like Node, this never fails: it skips what is not base64, and stops at what is not hex.
#[op2]
#[buffer]
pub fn op_web_bytes_from_text(#[string] text: String, #[serde] encoding: Encoding) -> Vec<u8> {
    match encoding {
        Encoding::Utf8 => text.into_bytes(),
        Encoding::Ascii | Encoding::Latin1 => text.encode_utf16().map(|unit| unit as u8).collect(),
        Encoding::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Encoding::Hex => {
            let digits = text.bytes().take_while(u8::is_ascii_hexdigit).count();
            HEXLOWER_PERMISSIVE.decode(&text.as_bytes()[..digits / 2 * 2]).unwrap_or_default()
        }
        Encoding::Base64 | Encoding::Base64Url => {
            let mut digits: Vec<u8> =
                text.bytes().take_while(|byte| *byte != b'=').filter_map(base64_digit).collect();
            digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
            UNPADDED.decode(digits).unwrap_or_default()
        }
    }
}

fn base64_digit(byte: u8) -> Option<u8> {
    match byte {
        b'-' | b'+' => Some(b'+'),
        b'_' | b'/' => Some(b'/'),
        _ => byte.is_ascii_alphanumeric().then_some(byte),
    }
}

#[op2]
#[string]
pub fn op_web_text_from_bytes(#[buffer] bytes: &[u8], #[serde] encoding: Encoding) -> String {
    match encoding {
        Encoding::Utf8 => String::from_utf8_lossy(bytes).into_owned(),
        Encoding::Ascii => bytes.iter().map(|byte| char::from(byte & 0x7f)).collect(),
        Encoding::Latin1 => mem::decode_latin1(bytes).into_owned(),
        Encoding::Utf16Le => {
            UTF_16LE.decode_without_bom_handling(&bytes[..bytes.len() / 2 * 2]).0.into_owned()
        }
        Encoding::Hex => HEXLOWER_PERMISSIVE.encode(bytes),
        Encoding::Base64 => STANDARD.encode(bytes),
        Encoding::Base64Url => URL_SAFE_NO_PAD.encode(bytes),
    }
}

/// The web's "forgiving" base64, which allows spaces and missing padding and nothing else.
#[op2]
#[string]
pub fn op_web_atob(#[string] mut text: String) -> Option<String> {
    text.retain(|character| !character.is_ascii_whitespace());
    let unpadded =
        text.strip_suffix("==").or(text.strip_suffix('=')).filter(|_| text.len().is_multiple_of(4));
    let bytes = UNPADDED.decode(unpadded.unwrap_or(&text)).ok()?;
    Some(mem::decode_latin1(&bytes).into_owned())
}
