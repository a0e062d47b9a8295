// Evaluates every module of the extension, as deno_core requires.

import "./format.js";
import "./globals.js";
import "./json.js";
