"""What the code puts in place of a default that is None or a sentinel.

Constants are propagated through each function twice: as it runs when the caller gives a value, and
as it runs when the caller does not. The first finds every use of the value, whatever names it
takes. The second tells what each of those uses gets instead. `follow.replacement` is the way in.

To show a value, as a log line or `__repr__` does, is no use of it. The None "may be replaced" where
the uses get different values, where it is applied only when given, where the whole object is read,
and where the replacement is clamped, 0, -1 or only written into a string. No dependency is fetched.
Such a reading has a fingerprint: a hash of the replacing expressions and of all that they name. If
that differs between two releases, drift cannot be ruled out.
"""
