# Why a method is under twice as fast as its peer, as its profile shows. A key is GROUP/NAME or a
# glob, and the first that matches is used:
#   filter/m[ai][xn]: One pass over memory takes 90% of the time, for us and for the peer.
