//! gdb's commands, from a terminal or a script.
