"""What any reconciler runs on: a work queue, fair limits and status writes. It knows no Autoscaler.

Times here are the event loop's, so that tests can run it on a fake clock.
"""
