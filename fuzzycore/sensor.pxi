# The Python face of online adaptation.
