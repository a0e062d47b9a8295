//! The memory limit: on V8's heap, on array buffers and, behind both, on the process.

#![expect(unsafe_code, reason = "V8 takes its allocator and its callbacks as C functions")]

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use deno_core::v8;
use scapi_protocol::control::Settings;
use scapi_protocol::{Code, Failure, FromWorker, encode};

use super::socket;

pub const MIB: usize = 1024 * 1024;
/// V8 can't boot in much less.
const LEAST_MIB: usize = 8;
/// A tebibyte, which keeps the sums below from overflowing.
const MOST_MIB: usize = 1024 * 1024;
/// Room for compiled code. All of it counts as the process's data, used or not.
const CODE_BYTES: usize = 64 * MIB;
/// Where new objects start. With less, work on a few thousand records is mostly garbage collection.
/// A server's workers have this size from the start, which spares short programs the collections that grow it.
const YOUNG_BYTES: usize = 48 * MIB;
/// A single command starts with less: one that streams a table would fill all that it is given, and gain nothing.
const FIRST_YOUNG_BYTES: usize = 6 * MIB;
/// The stack, the allocators' arenas, locale data, the compilers and frames on their way.
const NATIVE_BYTES: usize = 128 * MIB;

/// Built ahead, since it is sent when nothing can be allocated.
static MEMORY_LIMIT_FRAME: OnceLock<Vec<u8>> = OnceLock::new();

struct Buffers {
    limit: AtomicUsize,
    used: AtomicUsize,
}

static BUFFERS: Buffers = Buffers { limit: AtomicUsize::new(0), used: AtomicUsize::new(0) };

fn limit_bytes(settings: Settings) -> usize {
    settings.max_memory_mib.clamp(LEAST_MIB, MOST_MIB) * MIB
}

/// What the whole process may map: a full heap, full array buffers and V8's own needs.
pub fn process_bytes(settings: Settings) -> usize {
    2 * limit_bytes(settings) + CODE_BYTES + YOUNG_BYTES + NATIVE_BYTES
}

/// Sets the limit for this process and its forks.
pub fn prepare(settings: Settings) {
    BUFFERS.limit.store(limit_bytes(settings), Ordering::Relaxed);
    let message = format!("The program needed more than its {} MiB of memory.", limit_bytes(settings) / MIB);
    let failure = Failure::new(Code::MemoryLimit, message).with_hint(
        "Keep less at once: handle each item of scapi.paginate() as it comes, and keep only the fields that \
         you need. --max-memory-mib raises the limit.",
    );
    MEMORY_LIMIT_FRAME.get_or_init(|| encode(&FromWorker::Failed(failure), &[]).unwrap_or_default());
}

/// The parameters of an isolate that keeps to the limit.
pub fn isolate_parameters(settings: Settings) -> v8::CreateParams {
    static ALLOCATOR: v8::RustAllocatorVtable<Buffers> =
        v8::RustAllocatorVtable { allocate, allocate_uninitialized: allocate, free, drop: keep };
    // SAFETY: the handle is static, and of the type that the functions take.
    let allocator = unsafe { v8::new_rust_allocator(&raw const BUFFERS, &ALLOCATOR) };
    let young_bytes = YOUNG_BYTES.min(limit_bytes(settings) / 2);
    let first_young_bytes = if settings.serves_many { young_bytes } else { FIRST_YOUNG_BYTES };
    v8::CreateParams::default()
        .set_max_old_generation_size_in_bytes(limit_bytes(settings))
        .set_max_young_generation_size_in_bytes(young_bytes)
        .set_initial_young_generation_size_in_bytes(first_young_bytes.min(young_bytes))
        .set_code_range_size_in_bytes(CODE_BYTES)
        .array_buffer_allocator(allocator.make_shared())
}

/// Ends the run on the spot when the heap is full: V8 may take seconds to honour a termination.
pub fn watch(isolate: &mut v8::Isolate) {
    extern "C" fn heap_is_full(_: *mut c_void, _: usize, _: usize) -> usize {
        exit_out_of_memory()
    }
    extern "C" fn allocation_failed(_: *const c_char, _: &v8::OomDetails) {
        exit_out_of_memory()
    }
    isolate.add_near_heap_limit_callback(heap_is_full, std::ptr::null_mut());
    isolate.set_oom_error_handler(allocation_failed);
}

/// Makes room for bytes whose number a program or a server chose.
pub fn reserve(bytes: &mut Vec<u8>, more: usize) {
    if bytes.try_reserve(more).is_err() {
        exit_out_of_memory();
    }
}

/// Reports the limit and ends the run.
pub fn exit_out_of_memory() -> ! {
    let _ = socket::write_all(MEMORY_LIMIT_FRAME.get().map_or(&[], Vec::as_slice));
    socket::exit(0)
}

/// On a refusal V8 collects garbage, asks again and at last throws a `RangeError`.
extern "C" fn allocate(buffers: &Buffers, length: usize) -> *mut c_void {
    let limit = buffers.limit.load(Ordering::Relaxed);
    let grow = |used: usize| used.checked_add(length).filter(|&total| total <= limit);
    if buffers.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).is_err() {
        return std::ptr::null_mut();
    }
    // SAFETY: `calloc` has no precondition.
    let data = unsafe { libc::calloc(length, 1) };
    if data.is_null() {
        buffers.used.fetch_sub(length, Ordering::Relaxed);
    }
    data
}

unsafe extern "C" fn free(buffers: &Buffers, data: *mut c_void, length: usize) {
    buffers.used.fetch_sub(length, Ordering::Relaxed);
    // SAFETY: V8 hands back, once, what `allocate` gave it.
    unsafe { libc::free(data) }
}

extern "C" fn keep(_: *const Buffers) {}
