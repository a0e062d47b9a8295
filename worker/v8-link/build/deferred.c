// Stands in for each function that the binding takes from V8's library, so that the system does not load
// that library at every start. Only the fork server needs it, and loading it is most of a short run's time.
// `functions.inc` has a line `FUNCTION(position, name)` for each.

#include <dlfcn.h>
#include <stddef.h>
#include <sys/mman.h>

#ifdef __x86_64__

enum { PAGE_BYTES = 4096, SLOTS = 4 * PAGE_BYTES / sizeof(void *) };

// Whole pages, so that they can be made read-only, as the system's own table of this kind is.
__attribute__((aligned(PAGE_BYTES), used)) static void *slots[SLOTS];

#define FUNCTION(position, name)                           \
  _Static_assert(position < SLOTS, "too many functions");  \
  __asm__(".pushsection .text\n"                           \
          ".globl " #name "\n.hidden " #name "\n"          \
          ".type " #name ", @function\n"                   \
          #name ": jmp *slots + 8 * " #position "(%rip)\n" \
          ".popsection");
#include "functions.inc"
#undef FUNCTION

// Gives null, or else what went wrong.
const char *scapi_v8_load(void) {
  void *library = dlopen(LIBRARY, RTLD_NOW);
  if (!library) return dlerror();
#define FUNCTION(position, name) \
  if (!(slots[position] = dlsym(library, #name))) return dlerror();
#include "functions.inc"
  return mprotect(slots, sizeof slots, PROT_READ) ? "its table of functions can't be protected" : NULL;
}

#else

// With no stand-ins for this processor, the system has loaded the library.
const char *scapi_v8_load(void) { return NULL; }

#endif
