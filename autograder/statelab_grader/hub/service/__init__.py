"""The class service: the instructor's page, and what each student's panel asks about the class.

The hub runs it as Formgrader's account, in a process of its own, since Formgrader's buttons hold
up their server.
"""
