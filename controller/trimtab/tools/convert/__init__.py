"""HPAs and KEDA ScaledObjects to Autoscalers."""
