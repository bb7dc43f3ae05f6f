cimport cython

from archives.guid cimport Guid
from structops.core.bag_base cimport BagBase
from structops.core.tags.prediction cimport TagTrie
from structops.core.tags.tag cimport Tag

cdef int _STRUCT, _GUID, _BYTES, _BOOL, _MAP, _STRUCTS, _NUMBER, _TEXT, _RECORD, _ENDLESS
cdef object _new, _from_hex, _array_from_hex, _unpack_printed, _pack_stored

@cython.locals(trie=TagTrie, known=dict, values=list, tag=Tag, bag=BagBase)
cpdef bag_from_json(layout, dict data, Py_ssize_t depth)

@cython.locals(fast_path=int)
cdef _usual(Tag tag, item, Py_ssize_t depth)
cdef _elements(kind, list items, Py_ssize_t depth)
cdef _map(Tag tag, list entries, Py_ssize_t depth)
cdef _element(kind, item, Py_ssize_t depth)
cdef _record(kind, dict fields)

@cython.locals(guid=Guid)
cdef _guid(str digits)
cdef _array(digits)
