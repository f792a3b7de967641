import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.filters.Filter;
import weka.filters.unsupervised.attribute.Remove;

/**
 * Run by trees.py with an ARFF file and a plan: a line of training rows, a line of test rows, then one line of
 * features per subset. Prints each tree's CPU nanoseconds, size and test errors. Only building and testing are
 * timed, on this thread, after a warm-up; selecting columns, garbage collection and compilation are free.
 */
public class TimeJ48 {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final long WARM_UP = 4_000_000_000L;

    public static void main(String[] args) throws Exception {
        Instances table = new Instances(Files.newBufferedReader(Path.of(args[0])));
        table.setClassIndex(table.numAttributes() - 1);
        List<int[]> plan = Files.lines(Path.of(args[1]))
                .map(line -> Arrays.stream(line.split(" ")).mapToInt(Integer::parseInt).toArray()).toList();
        Instances train = rows(table, plan.get(0)), test = rows(table, plan.get(1));
        List<int[]> subsets = plan.subList(2, plan.size());
        for (int i = 0; CLOCK.getCurrentThreadCpuTime() < WARM_UP; i++) {
            measure(train, test, subsets.get(i % subsets.size()));
        }
        for (int[] subset : subsets) {
            System.out.println(measure(train, test, subset));
        }
    }

    static Instances rows(Instances table, int[] rows) {
        Instances part = new Instances(table, rows.length);
        Arrays.stream(rows).forEach(row -> part.add(table.instance(row)));
        return part;
    }

    static String measure(Instances allTrain, Instances allTest, int[] subset) throws Exception {
        Remove keep = new Remove();
        keep.setAttributeIndicesArray(
                IntStream.concat(Arrays.stream(subset), IntStream.of(allTrain.classIndex())).toArray());
        keep.setInvertSelection(true);
        keep.setInputFormat(allTrain);
        Instances train = Filter.useFilter(allTrain, keep), test = Filter.useFilter(allTest, keep);
        long start = CLOCK.getCurrentThreadCpuTime();
        J48 tree = new J48();
        tree.buildClassifier(train);
        int errors = 0;
        for (int row = 0; row < test.numInstances(); row++) {
            errors += tree.classifyInstance(test.instance(row)) == test.instance(row).classValue() ? 0 : 1;
        }
        return (CLOCK.getCurrentThreadCpuTime() - start) + " " + (int) tree.measureTreeSize() + " " + errors;
    }
}
