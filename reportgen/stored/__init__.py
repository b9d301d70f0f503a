"""The files that later versions must read: their schemas, and the migrations from earlier formats.

Nothing here knows the classes that a run works with, so those can change without breaking a stored file.
"""
