from .model import Access, Circle, Dot, Figure, Priority, Result, Span, Ticket, Totals

__all__ = ["Access", "Circle", "Dot", "Figure", "Priority", "Result", "Span", "Ticket", "Totals"]
