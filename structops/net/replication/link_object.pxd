cimport cython

@cython.final
cdef class UpdateQueue:
    cdef public dict owned, others
    cdef public long long tick

    cpdef add(self, LinkObjectState tracked)
    cpdef discard(self, LinkObjectState tracked)

@cython.final
cdef class LinkObjectState:
    cdef public object net_object, link
    cdef public UpdateQueue queue
    cdef public LinkObjectState parent
    cdef public dict subobjects
    cdef public tuple state, sent, base
    cdef public long long base_sequence, last_sent, last_lost, spawned_since, owner_since, waits_since, pins
    cdef public bint is_owner, is_queued, is_destroyed, destroy_was_sent, is_large, awaits_room

    cpdef show(self, tuple state)
    cpdef bint has_plain_baseline(self)
    cpdef rebase(self, tuple state, long long sequence)
