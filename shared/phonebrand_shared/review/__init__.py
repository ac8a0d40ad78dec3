"""People's answers: who is asked, what is kept, and what a model is then judged by."""
