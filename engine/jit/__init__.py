"""What the kernels of both games are made with.

Kernels are written with `kernel`, `types`, `bits`, `members` and `vectors`. Then `compiler` turns
one into a portable LLVM module, `gate` makes that callable from Python, and `native` turns it
into machine code and loads it. A warm start needs only `cache` and `loading`. For the site,
`webassembly` makes one library of the same modules and gates.
"""
