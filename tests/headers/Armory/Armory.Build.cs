// Only its name matters: it names the module.
