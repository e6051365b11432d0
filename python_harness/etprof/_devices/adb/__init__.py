"""The device link: the only code that speaks adb.

`discovery` finds a phone and picks a route to it, `direct` or `server`. A route opens streams, and
`link.Link` builds commands and file transfers on them, the same way for each route.
"""
