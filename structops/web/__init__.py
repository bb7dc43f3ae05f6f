"""The editor that `structops ui` opens in a browser.

Read server.py, which lets requests in, and then api.py, which has every call that the page makes. The page is in
static/, starting at main.js. It keeps no edits: those are in open_file.py, so they outlive it.
"""
