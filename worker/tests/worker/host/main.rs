//! Stands in for the product's executable: it is a fork server, or it tries one act under confinement.

use scapi_frames::control::SERVER_ARGUMENT;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [SERVER_ARGUMENT, settings] => scapi_worker::serve(settings),
        _ => std::process::exit(2),
    }
}
