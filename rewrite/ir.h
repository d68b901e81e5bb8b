// The IR, its text and the rewriter, without the compiler. Included as <weft/ir.h>; link to `weft::ir`.
#pragma once

#include "../ir/builders.h"
#include "../ir/dialects/func.h"
#include "../ir/dialects/structured.h"
#include "../ir/match.h"
#include "../ir/text/op_parser.h"
#include "../ir/text/op_printer.h"
#include "../ir/text/text.h"
#include "rewrite.h"
