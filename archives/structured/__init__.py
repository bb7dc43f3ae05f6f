"""The structured archive (FStructuredArchive): one `serialize` body that can give either bytes or JSON.

Read `slots` first; each formatter is one encoding of it. The binary codecs of properties do not go through here.
"""
