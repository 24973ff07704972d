"""What shares the event loop fairly among tenants: work queues, limits and budgets. It knows no resource.

Times here are the event loop's, so that tests can run it on a fake clock.
"""
