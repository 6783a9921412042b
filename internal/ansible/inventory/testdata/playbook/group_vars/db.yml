who: play
