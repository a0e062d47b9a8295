//! Stands in for the product's executable: it is a fork server, or it tries an act under confinement.

#[cfg(target_os = "linux")]
mod probe;

use scapi_protocol::control::SERVER_ARGUMENT;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [SERVER_ARGUMENT, settings] => {
            #[cfg(target_os = "linux")]
            if std::env::var_os("KEEP_HEAP_FROM_FORKS").is_some() {
                probe::keep_heap_from_forks();
            }
            scapi_worker::serve(settings)
        }
        #[cfg(target_os = "linux")]
        ["probe", user, layer, act, folder, port] => probe::run(user, layer, act, folder.as_ref(), port),
        _ => std::process::exit(2),
    }
}
