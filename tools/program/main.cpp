#include "tools/program/command_line.h"

int main(int argc, char** argv) { return weft::runCommandLine(argc, argv); }
