"""A forecast in words."""

from trimtab.api.status import Step
from trimtab.decide.decision import Decision
from trimtab.decide.narrate_metric import amount_in_words


def forecast_in_words(decision: Decision) -> str:
    outlook = decision.outlook
    assert outlook
    if outlook.proposal is None or outlook.lead is None:
        return f"the forecast from before the controller's restart asks for {outlook.replicas}"
    total = amount_in_words(outlook.proposal, outlook.amount)
    if outlook.proposal.utilization is not None:
        request = outlook.proposal.usage_on_target * 100 / outlook.proposal.metric.block.goal.amount
        total = f"{outlook.amount / request:.1f} pods' requests"
    label = outlook.proposal.metric.block.label
    asked = f"{outlook.replicas}{', one for each partition' if outlook.replicas == outlook.proposal.partitions else ''}"
    return f"{label}, forecast to total up to {total} within {outlook.lead.seconds} s, asks for {asked}"


def forecast_steps(decision: Decision) -> tuple[Step, ...]:
    outlook = decision.outlook
    if outlook is None:
        return ()
    if outlook.replicas is None:
        return (Step(stage="Forecast", message=f"the forecast abstains: {outlook.grounds}"),)
    message = f"{forecast_in_words(decision)}; {outlook.grounds}"
    if outlook.lead and outlook.lead.origin:
        message += f"; it looks ahead by {outlook.lead.origin}"
    return (Step(stage="Forecast", replicas=outlook.replicas, message=message),)
