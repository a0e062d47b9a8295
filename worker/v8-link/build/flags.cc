// The `v8` crate's binding calls this one function that conda-forge's library does not export.

#include "v8-initialization.h"
#include "v8/src/flags/flags.h"

int v8::internal::FlagList::SetFlagsFromCommandLine(int* argc, char** argv, bool remove_flags, HelpOptions) {
  v8::V8::SetFlagsFromCommandLine(argc, argv, remove_flags);
  return 0;
}
