"""Logins whose credentials expire or sign each request. Each cloud's module is imported at its first use."""
