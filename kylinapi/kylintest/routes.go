package kylintest

import (
	"net/http"
	"strings"
)

// accept is a set of Accept types.
type accept int

const (
	public accept = 1 << iota
	v4
	both = public | v4
)

var acceptTypes = map[string]accept{
	"application/vnd.apache.kylin-v4-public+json": public,
	"application/vnd.apache.kylin-v4+json":        v4,
}

type traits int

const (
	reads  traits = 0
	writes traits = 1 << iota
	anonymous
	kylin5Only
	enterpriseOnly
)

type route struct {
	name   string
	accept accept
	traits traits
	handle func(*call) any
}

// routes are tried in order, so a fixed name comes before the {} that would match it.
var routes = []route{
	{"GET /jobs", both, reads, listJobs},
	{"GET /jobs/{}/detail", both, reads, jobDetail},
	{"PUT /jobs/status", both, writes, steerJobs},

	{"GET /user/authentication", both, reads, currentUser},
	{"POST /user/authentication", both, reads, currentUser},
	{"GET /access/permission/project_permission", both, reads, projectPermission},
	{"GET /access/permission/project_ext_permission", both, reads, extendedPermission},
	{"GET /projects", both, anonymous, listProjects},
	{"GET /projects/{}/project_config", both, reads, projectConfig},
	{"GET /admin/instance_info", both, anonymous, instanceInfo},
	{"GET /admin/public_config", both, anonymous, publicConfig},
	{"GET /config", public, reads, configLayer},

	{"GET /query/history_queries", both, reads, listHistory},
	{"POST /query", both, reads, runQuery},
	{"PUT /query/catalog_cache", public, reads, forgetFiles},
	{"POST /query/detection", both, kylin5Only, detectQuery},

	{"GET /models", both, reads, listModels},
	{"GET /models/config", public, kylin5Only, modelConfig},
	{"GET /models/config", v4, reads, listModelConfigs},
	{"POST /models/config", public, writes | kylin5Only, editOverrides},
	{"PUT /models/config", public, writes | kylin5Only, editOverrides},
	{"DELETE /models/config", public, writes | kylin5Only, editOverrides},
	{"PUT /models/{}/config", v4, writes, replaceOverrides},
	{"PUT /models/{}/partition", both, writes, setPartition},
	{"PUT /models/{}/status", both, writes, setModelStatus},
	{"DELETE /models/{}", both, writes, deleteModel},
	{"POST /metastore/backup/models", public, reads, backUpModels},
	{"POST /metastore/cleanup_storage", v4, writes | anonymous, cleanStorage},

	{"POST /models/suggest_model", v4, reads, previewModels},
	{"POST /models/model_suggestion", public, writes, createModels},
	{"POST /models/model_optimization", public, writes, optimizeModels},
	{"POST /models/model_validation", public, reads, validateSQL},
	{"GET /models/{}/recommendations", public, reads, listRecommendations},
	{"GET /recommendations/{}", v4, reads, pageRecommendations},
	{"POST /models/recommendations", v4, writes, approveRecommendations},

	{"GET /models/{}/segments", both, reads, listSegments},
	{"POST /models/{}/segments", both, writes, loadSegment},
	{"PUT /models/{}/segments", both, writes, refreshSegments},
	{"DELETE /models/{}/segments", both, writes, deleteSegments},
	{"POST /models/{}/model_segments/indexes/deletion", v4, writes, deleteSegmentIndexes},
	{"POST /models/{}/segments/completion", public, writes, completeSegments},
	{"POST /models/{}/indexes", public, writes, buildIndexes},

	{"GET /models/{}/indexes", public, reads, listIndexes},
	{"GET /models/{}/agg_indices", v4, reads, listAggregateEntities},
	{"GET /models/{}/table_indices", v4, reads, listTableEntities},
	{"GET /models/{}/agg_indices/shard_columns", v4, reads, shardColumns},
	{"GET /index_plans/index", both, reads, listPlanIndexes},
	{"DELETE /index_plans/index", public, writes | kylin5Only, deleteIndexesByName},
	{"DELETE /index_plans/index", v4, writes | kylin5Only, deleteIndexesByID},
	{"DELETE /index_plans/index", both, writes | enterpriseOnly, deleteIndexesByID},
	{"POST /index_plans/table_index", both, writes, createTableIndex},
	{"GET /index_plans/rule", both, reads, getRule},
	{"PUT /index_plans/rule", both, writes, putRule},
	{"PUT /index_plans/rule_based_index_diff", both, reads, diffRule},

	{"GET /tables", public, reads, listTables},
	{"POST /snapshots/partitions", both, reads, listPartitions},
	{"POST /tables/sampling_jobs", both, writes, sampleTable},
}

// matchPath compares a path with a pattern, and returns what its {} stands for.
func matchPath(pattern, path string) (variable string, ok bool) {
	prefix, suffix, hasVariable := strings.Cut(pattern, "{}")
	if !hasVariable {
		return "", pattern == path
	}
	rest, hasPrefix := strings.CutPrefix(path, prefix)
	variable, hasSuffix := strings.CutSuffix(rest, suffix)
	return variable, hasPrefix && hasSuffix && variable != "" && !strings.Contains(variable, "/")
}

// resolve finds the call's route, or else the status with which Spring would turn it away.
func (c *call) resolve() {
	c.accept, c.reply.status = acceptTypes[c.request.Header.Get("Accept")], http.StatusNotFound
	path, underAPI := strings.CutPrefix(c.request.URL.Path, "/kylin/api")
	absent := enterpriseOnly
	if c.kylin.enterprise {
		absent = kylin5Only
	}
	for i, r := range routes {
		method, pattern, _ := strings.Cut(r.name, " ")
		variable, matches := matchPath(pattern, path)
		switch {
		case !matches || !underAPI:
		case method != c.request.Method || r.traits&absent != 0:
			c.reply.status = max(c.reply.status, http.StatusMethodNotAllowed)
		case r.accept&c.accept == 0:
			c.reply.status = http.StatusNotAcceptable
		default:
			c.route, c.variable = &routes[i], variable
			return
		}
	}
}

func (c *call) serve() {
	defer c.kylin.enter().Unlock()
	c.handle()
}

// handle runs the call's handler and encodes its reply.
func (c *call) handle() {
	out := c.reply
	out.header.Set("Date", c.kylin.now.Add(c.kylin.faults.DateOffset).UTC().Format(http.TimeFormat))
	out.header.Set("Content-Type", "application/json")
	refused := attempt(func() {
		if c.authenticate(c.route == nil || c.route.traits&anonymous == 0); c.route == nil {
			out.encode(out.status, struct {
				Timestamp int64  `json:"timestamp"`
				Status    int    `json:"status"`
				Error     string `json:"error"`
				Path      string `json:"path"`
			}{millis(c.kylin.now), out.status, http.StatusText(out.status), c.request.URL.Path})
			return
		}
		out.header.Set("Content-Type", c.request.Header.Get("Accept"))
		switch data := c.route.handle(c).(type) {
		case download:
			out.header.Set("Content-Type", "application/x-www-form-urlencoded")
			out.header.Set("Content-Disposition", `attachment; filename="`+data.name+`"`)
			out.status, out.body = http.StatusOK, data.content
		case failedData:
			out.encode(http.StatusOK, envelope{Code: "999", Data: data.data})
		default:
			out.encode(http.StatusOK, envelope{Code: "000", Data: data})
		}
	})
	if refused != nil {
		out.refuse(refused, "http://"+c.request.Host+c.request.URL.Path)
	}
}

// download is a reply that is a file, with no envelope.
type download struct {
	name    string
	content []byte
}
