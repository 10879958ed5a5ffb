"""Tables, claims, figures and pages made from rows of trials."""
