"""The commands: arguments in, one library call, output out. Nothing heavy is imported until one runs."""
