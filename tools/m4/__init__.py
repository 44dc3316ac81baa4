"""The verifier on an emulated microcontroller: the build, the machine and the cycle meter."""
