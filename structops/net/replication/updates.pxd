cimport cython

from archives.bits.sink cimport BitSink, put
from structops.net.replication.link_object cimport LinkObjectState
from structops.net.replication.server_object cimport Encoding, ServerObject
from structops.net.replication.varints cimport write_count

cdef Py_ssize_t _BASELINE_BITS

@cython.locals(
    sink=BitSink, objects=dict, sequence=cython.longlong, stop=Py_ssize_t, done=list, tracked=LinkObjectState,
    net_object=ServerObject, encoding=Encoding,
)
cpdef add_updates(dict waiting, builder, Py_ssize_t largest, add)

@cython.locals(net_object=ServerObject)
cdef _put_with_baseline(BitSink sink, LinkObjectState tracked, Encoding encoding, age)

@cython.locals(sequence=cython.longlong, tracked=LinkObjectState)
cpdef settle_updates(builder, bint arrived)
