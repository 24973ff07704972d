"""Whether a query can give a number."""

import promql_parser

from trimtab.sources.kinds.prometheus.confinement import check_syntax
from trimtab.sources.replies import ReadError


def promql_fault(query: str) -> str | None:
    try:
        # It bounds the query's size and depth, but does not read its regular expressions.
        check_syntax(query)
        expression = promql_parser.parse(query)
    except ReadError as error:
        return str(error)
    except ValueError as error:
        return f"the query does not parse: {' '.join(str(error).split())[:200]}"
    while isinstance(expression, promql_parser.ParenExpr):
        expression = expression.expr
    if isinstance(expression, promql_parser.MatrixSelector | promql_parser.SubqueryExpr):
        return "the query gives a range of values; reduce it to one, such as with rate() or max_over_time()"
    if isinstance(expression, promql_parser.StringLiteral):
        return "the query gives text, not a number; remove the inner quotes"
    return None
