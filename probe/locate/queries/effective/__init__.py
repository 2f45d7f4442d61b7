"""What the code puts in place of a default that is None or a sentinel.

Constants are propagated through each function twice: as it runs when the caller gives a value, and
as it runs when the caller does not. The first finds every use of the value, whatever names it
takes. The second tells what each of those uses gets instead. `follow.replacement` is the way in.
"""
