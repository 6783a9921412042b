package doctor

import (
	"time"

	"example.com/drover/internal/protocol/api"
)

// Trouble is something that is wrong with a server.
type Trouble struct {
	// Part is an api.LostPart, or "cluster".
	Part    string `json:"part"`
	Message string `json:"message"`
	Advice  string `json:"advice"`
}

// Troubles lists a server's losses, and the members of its cluster that are silent or joining.
func Troubles(server *api.Server) []Trouble {
	const thenAcknowledge = " Then run `drover doctor --acknowledge`."
	troubles := []Trouble{}
	for _, loss := range server.Losses {
		advice := "Check the server's disk. A backup may have those records."
		switch loss.Part {
		case api.LostAudit:
			advice = "Check the server's disk. Its log has each entry too, as msg=audit."
		case api.LostReplica:
			advice = "Check that server's disk. Stop it, and have it join again with an empty folder."
		case api.LostHistory:
		}
		troubles = append(troubles, Trouble{string(loss.Part), loss.Message + " (found " + loss.Found.Format(time.RFC3339) + ")", advice + thenAcknowledge})
	}
	for _, member := range server.Members {
		if member.Joining {
			troubles = append(troubles, Trouble{
				"cluster", "the server " + member.Name + " at " + member.Route + " does not count for the quorum yet",
				"Stop no server until `drover server members` shows that it follows. If that takes minutes, see its log.",
			})
		}
		if !member.Heard {
			troubles = append(troubles, Trouble{
				"cluster", "the server " + member.Name + " at " + member.Route + " is silent",
				"Start it. If it is lost for good, run `drover server remove " + member.Name + "`.",
			})
		}
	}
	return troubles
}
