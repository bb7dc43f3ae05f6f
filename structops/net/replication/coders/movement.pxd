cimport cython

from archives.bits.sink cimport BitSink, put
from structops.net.replication.varints cimport write_signed

cdef _folded(difference)

@cython.locals(mask=int, axis=int, folded=list)
cdef _write_vector(BitSink ar, tuple state, tuple base, scale)

@cython.locals(axis=int, half=long, turn=long)
cdef _write_angles(BitSink ar, tuple state, tuple base, int bits)

cdef tuple _vector_steps(kind, value, scale)

@cython.locals(turn=long)
cdef tuple _angle_steps(kind, value, int bits)

@cython.locals(whole=cython.longlong)
cdef long long _step(double scaled) except? -1
